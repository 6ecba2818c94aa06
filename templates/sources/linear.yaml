sources:
  - id: __name__
    connector: linear
    config:
      team: ${LINEAR_TEAM_KEY} # The team's key: the ENG of ENG-123
      api_key: ${LINEAR_API_KEY} # A key with read access: https://linear.app/settings/account/security
    poll:
      interval: 5m
