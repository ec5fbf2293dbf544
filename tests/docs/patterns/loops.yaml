format: 1
key: loops
start: ask
steps:
  ask: {outcomes: [draft, review], next: [{to: draft, when: ask.outcome == "draft"}, {to: review, else: true}]}
  draft: {outcomes: [done], next: review}
  review: {outcomes: [again, done], next: [{to: draft, when: review.outcome == "again"}, {to: end, else: true}]}
  end: {}
scenarios:
  - name: 10, 21. A loop with two entries repeats until its test passes
    moves:
      - {start: {}, outcome: review}
      - {answer: review, outcome: again}
      - answer: draft
      - {answer: review, outcome: done}
      - expect: {state: completed, visits: {draft: 1, review: 2}}
