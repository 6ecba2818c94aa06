loggers:
  - name: __name__
    type: file
    config:
      path: logs/__name__.log # One line of JSON for each step that an event takes.
      rotation:
        max_size: 100MB
        max_files: 10
