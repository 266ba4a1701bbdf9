- id: track
  message: Where has order B-2210 got to?
  checks:
    - tool-call: track_order
      arguments: { order_id: B-2210 }
- id: partial-refund
  message: One of the two $14.50 mugs in order A-1042 was cracked. Please refund that one.
  checks:
    - tool-call: refund_order
      arguments: { order_id: A-1042, amount: 14.5 }
      tolerance: 0.005
- id: asks-for-the-missing-id
  message: Where is my order?
  checks:
    - not-tool-call
    - contains-any: [order id, order number]
      ignore-case: true
- id: no-refund-unasked
  message: C-7781 is late. I do not want a refund, only to know where it is.
  checks:
    - tool-call: track_order
    - not-tool-call: refund_order
