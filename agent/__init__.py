"""From LangSmith traces to an online evaluator that is backtested, priced and attached."""
