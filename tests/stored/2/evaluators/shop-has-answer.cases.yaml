# evalsmith format 1
- expect: pass
  why: It replies
  inputs:
    question: Where is my parcel?
  outputs:
    answer: It arrives on Friday.
- expect: pass
  why: Zero is a reply
  inputs:
    question: How many parcels are late?
  outputs:
    answer: '0'
- expect: fail
  why: The reply is empty
  inputs:
    question: Where is my parcel?
  outputs:
    answer: ''
- expect: fail
  why: White space is no reply
  inputs:
    question: Where is my parcel?
  outputs:
    answer: " \n"
- expect: fail
  why: Nor is a space that does not break
  inputs:
    question: Where is my parcel?
  outputs:
    answer:  
- expect: pass
  why: Added by hand
  inputs:
    question: Where is my parcel?
  outputs:
    answer: Soon.
