# evalsmith format 1
- file: not-empty.py
  project: shop
  sampling_rate: 25%
  enabled: yes
  queue: Needs review
- file: long-enough.py
  name: Long enough?
  project: shop
  sampling_rate: 0.5
  enabled: no
  verbatim: yes
  exact_filter: yes
