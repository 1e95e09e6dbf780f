# evalsmith format 1
- file: not-empty.py
  name: not-empty
  dataset: golden
  sampling_rate: 1.0
- file: long-enough.py
  name: Long enough?
  project: 'no: staging #1'
  sampling_rate: 0.5
  extend_retention: true
  enabled: false
  verbatim: true
  exact_filter: true
- file: long-enough-2.js
  name: ../../long enough
  project: shop
  sampling_rate: 0.5
  filter: eq(run_type, "llm")
  extend_retention: true
  verbatim: true
- file: answer-relevance.yaml
  name: Answer Relevance
  project: shop
  sampling_rate: 0.5
  exact_filter: true
- file: long-enough.py
  name: Long enough?
  project: shop
  sampling_rate: 0.3333333333
  extend_retention: true
  verbatim: true
  exact_filter: true
- file: rules-2.yaml
  name: rules
  project: shop
  sampling_rate: 0.5
  filter: gt(latency, 1)
  weekly_limit: 3.0
  extend_retention: true
  exact_filter: true
- file: evaluator.yaml
  name: 対話
  project: shop
  sampling_rate: 0.5
  extend_retention: true
  exact_filter: true
