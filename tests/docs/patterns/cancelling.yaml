format: 1
key: cancelling
start: ask
steps:
  ask: {next: [a, b]}
  a: {outcomes: [done], next: one}
  b: {outcomes: [done], next: one}
  one: {join: first, next: [c, d, e]}
  c: {outcomes: [done], next: two}
  d: {outcomes: [done], next: two}
  e: {outcomes: [done], next: two}
  two: {join: 2}
scenarios:
  - name: 29, 32. The late branches are withdrawn
    moves:
      - start: {}
      - answer: b
      - expect: {withdrawn: [a], parked: [c, d, e]}
      - answer: c
      - answer: e
      - expect: {state: completed, withdrawn: [a, d]}
