tests:
  - name: only a critical alert wakes the agent on call
    environments: [prod]
    events:
      - source: alerts
        provenance: { platform_event: firing }
        payload: { commonLabels: { severity: critical } }
      - source: alerts
        provenance: { platform_event: firing }
        payload: { commonLabels: { severity: warning } }
    expect:
      - { actor: on-call, wakes: 1 }
