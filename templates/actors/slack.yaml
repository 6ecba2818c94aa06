actors:
  - id: __name__
    connector: webhook
    config:
      url: ${SLACK_WEBHOOK_URL} # An incoming webhook: https://api.slack.com/messaging/webhooks
      body_template:
        text: An event arrived
        blocks:
          # As plain_text, nothing in an event can mention anyone or make a link.
          - type: section
            text:
              type: plain_text
              text: "{{ event.source }}: {{ event.provenance.platform_event }} ({{ event.id }})"
