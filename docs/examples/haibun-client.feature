Feature: The reference server
  Given mcp tools include "get-sum"
  When I call mcp tool "get-sum" with {"a": 2, "b": 3}
  Then the mcp result contains "5"
  And I keep mcp result as "answer"
  When I call mcp tool "echo" with {"message": `answer`}
  Then the mcp result contains "Echo: The sum of 2 and 3"
  And I expect an error from mcp tool "get-sum" with {"a": "two"}
