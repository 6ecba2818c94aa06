sources:
  # Hears from the agent's own hook when a session ends. See "orgloop hook --help".
  - id: __name__
    connector: __connector__
