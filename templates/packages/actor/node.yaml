actors:
  - id: __name__
    connector: ./plugins/__name__
