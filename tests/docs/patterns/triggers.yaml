format: 1
key: triggers
start: ask
steps:
  ask: {next: [prepare, discard]}
  discard: {signal: bell, next: discard}
  prepare: {outcomes: [done], next: {to: paid, withdraw: [discard]}}
  paid: {signal: payment, next: rung}
  rung: {signal: bell}
scenarios:
  - name: 23, 24. An early payment is kept, and an early bell is lost
    moves:
      - start: {}
      - signal: payment
      - signal: bell
      - answer: prepare
      - expect: {parked: [rung]}
      - signal: bell
      - expect: {state: completed}
