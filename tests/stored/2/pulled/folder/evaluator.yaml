# evalsmith format 1
name: 対話
rubric: "  Is {answer} relevant? Reply as {{json}}.  \n"
unit: thread
score: int
variables:
  answer: all_messages
model: gpt-6-luna
verbatim:
  messages:
  - role: system
    text: |
      Be fair: no
  - role: human
  template_format: f-string
  response_schema: |-
    {
      "title": "grade",
      "type": "object",
      "properties": {
        "reasoning": {
          "type": "string"
        },
        "relevance": {
          "type": "integer",
          "minimum": 1,
          "maximum": 5
        }
      }
    }
