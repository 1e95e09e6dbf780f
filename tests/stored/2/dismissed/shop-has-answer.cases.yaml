# evalsmith format 1
- expect: pass
  why: One word is a reply
  inputs:
    question: Is it late?
  outputs:
    answer: 'No'
