transforms:
  # Drops an event whose key this route has seen within the window.
  - name: __name__
    type: package
    package: dedup
    config:
      key: [source, payload.id]
      window: 1h
