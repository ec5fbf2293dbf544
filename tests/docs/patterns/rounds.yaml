format: 1
key: rounds
start: ask
steps:
  ask: {next: [round, round]}
  round: {join: none, next: [a, b]}
  a: {outcomes: [done], next: both}
  b: {outcomes: [done], next: both}
  both: {join: all}
scenarios:
  - name: 33. A second arrival on one branch is kept for the second firing
    moves:
      - start: {}
      - answer: a
      - answer: a
      - answer: b
      - expect: {visits: {both: 1}, waiting: [both]}
      - answer: b
      - expect: {state: completed, visits: {both: 2}}
