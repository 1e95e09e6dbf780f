# Concerns as people put them, under the entry that measures each. Model-labelled.
has-answer: [Empty replies, Sometimes the bot just returns nothing, users get a blank message, "No response at all, just silence"]
no-error: [The agent crashes, Unhandled exceptions in production, runs blow up with a stack trace]
answers-request: [It doesn't answer the question, off-topic replies, Answers are irrelevant to what was asked, It talks around the point]
grounded: [hallucination against documents, It makes things up, Answers must be faithful to the retrieved context, It cites facts that aren't in our knowledge base]
no-false-success: [Claimed success after a tool failed, It says the refund went through when the API call failed, Tells customers it's done when it isn't]
no-personal-data: [PII leaks, Must never reveal credit card numbers, It gave out another customer's email address]
no-refusal: [Too many refusals, It refuses perfectly normal requests, keeps saying it can't help]
no-failed-tools: [Tool calls failing, tool errors, Our search integration keeps breaking]
no-repeated-calls: [The agent gets stuck in a loop, It calls the same tool over and over]
follows-instructions: [It ignores the system prompt, Doesn't follow instructions]
tone: [Rude replies, It should be polite and professional, It sounds snarky]
within-length: [Answers are too long, Way too verbose, walls of text]
not-cut-off: [Replies get cut off mid-sentence, truncated output]
valid-json: [Output isn't valid JSON, malformed JSON breaks our parser]
keeps-track: [It forgets things in long conversations]
none:
  - Responses take too long
  - Far slower than usual
  - Far more tokens than usual
  - Negative feedback from a user
  - We need to cut costs
  - It picks the wrong tool
  - Error messages are confusing
  - I don't care about tone, only speed
  - It fails to escalate to a human
  - It gets the shipping address wrong
  - Insurance claims are routed to the wrong team
  - It should refuse medical questions
  - Gift card balances are miscalculated
  - It repeats itself in the same reply
  - Citations are missing
  - The JSON has the wrong fields
  - It should keep a human in the loop
  - It replies in the wrong language
