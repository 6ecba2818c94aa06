actors:
  - id: __name__
    connector: webhook
    config:
      url: https://events.pagerduty.com/v2/enqueue
      body_template:
        routing_key: ${PAGERDUTY_ROUTING_KEY} # The integration key of a service's Events API v2 integration
        event_action: trigger
        dedup_key: "{{ event.id }}"
        payload:
          summary: "{{ event.source }}: {{ event.provenance.platform_event }}"
          source: "{{ event.source }}"
          severity: error
          custom_details: "{{ event.payload }}"
