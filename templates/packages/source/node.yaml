sources:
  - id: __name__
    connector: ./plugins/__name__
    poll:
      interval: 10s
