suites:
  returns:
    variants:
      app:
        target:
          python: app/returns.py
          function: answer
          depends-on: [app/**]
    cases: evals/returns.jsonl
