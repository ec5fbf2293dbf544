format: 1
key: threads
start: ask
steps:
  ask: {next: [count, count, count]}
  count: {join: none, outcomes: [done], next: [total, log]}
  log: {}
  total: {join: 3}
scenarios:
  - name: 41, 42. Three tokens on one branch become one
    moves:
      - start: {}
      - expect: {parked: [count, count, count]}
      - answer: count
      - answer: count
      - expect: {visits: {total: 0}}
      - answer: count
      - expect: {state: completed, visits: {total: 1}}
