transforms:
  - name: __name__
    type: package
    package: filter
    config:
      exclude:
        provenance.author_type: bot
        payload.sender.type: Bot
