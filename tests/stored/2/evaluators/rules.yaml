# evalsmith format 1
- file: shop-has-answer.py
  name: shop-has-answer
  project: shop
  sampling_rate: 0.25
  filter: eq(is_root, true)
