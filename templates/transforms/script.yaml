transforms:
  - name: __name__
    type: script
    script: ./__name__.sh
    on_error: hold
