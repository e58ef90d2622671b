Feature: Steps as tools
  Given I serve mcp tools from steppers
  until "finished-mcp-cli" is true
