# evalsmith format 1
name: chat-topic
rubric: Name what the conversation is about.
unit: thread
score: category
categories:
- billing
- shipping
- other
failing:
- other
variables:
  conversation: all_messages
