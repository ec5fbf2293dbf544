format: 1
key: choice
start: ask
steps:
  ask:
    form: [{name: amount, type: integer}]
    next: [{to: director, when: ask.amount > 500}, {to: manager, else: true}]
  director: {outcomes: [done], next: pay}
  manager: {outcomes: [done], next: pay}
  pay: {outcomes: [done]}
scenarios:
  - name: 1, 4, 5. One of two approvers, then payment
    moves:
      - start: {amount: 900}
      - expect: {parked: [director]}
      - answer: director
      - expect: {parked: [pay]}
