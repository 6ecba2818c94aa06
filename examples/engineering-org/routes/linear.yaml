routes:
  - name: new-ticket
    when: { source: linear, kinds: [issue.created] }
    transforms: [{ ref: colleagues }]
    then: { actor: engineering }
    with: { prompt_file: sops/new-ticket.md }
