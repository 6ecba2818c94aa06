routes:
  - name: session-review
    when: { source: claude-code, events: [actor.stopped] }
    # Claude Code reports every turn, so wait until the session has gone quiet.
    wake: { mode: batch, key: "{{payload.session.id}}", wait: 2m }
    then: { actor: engineering }
    with: { prompt_file: sops/session-review.md }
