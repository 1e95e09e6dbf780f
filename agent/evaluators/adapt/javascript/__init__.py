"""Reading and rewriting a JavaScript or TypeScript evaluator."""
