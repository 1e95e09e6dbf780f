# evalsmith format 1
- file: chat-topic.yaml
  project: chat
  sampling_rate: 0.5
- file: rudeness.yaml
  project: chat
  sampling_rate: 0.1
- file: tokens.py
  project: chat
  sampling_rate: 1.0
  better: lower
  pass_at: 900.0
- file: booking.py
  project: chat
  sampling_rate: 1.0
  filter: eq(name, "book")
  failing:
  - refused
