loggers:
  - name: __name__
    type: ./plugins/__name__
