# evalsmith format 1
name: rules
rubric: "  Is {answer} relevant? Reply as {{json}}.  \n"
score: int
variables:
  answer: output.answer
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
