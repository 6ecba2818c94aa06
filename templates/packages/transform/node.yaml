transforms:
  - name: __name__
    type: package
    package: ./plugins/__name__
