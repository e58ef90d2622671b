Feature: A world for agents to share
  Given I set "stage" to "ready"
  And I enable remote executor
  until "finished-mcp-cli" is true
