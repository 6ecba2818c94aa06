actors:
  # Runs a program for each wake, with the prompt and the event on its standard input.
  # This one only writes them down. Put your agent's command in its place.
  - id: __name__
    connector: exec
    config:
      command: [tee, -a, __name__.log]
