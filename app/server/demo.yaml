id: 1
name: Spring wheel
fallback_award: 101
limits: {day: 100}
chain:
  - {rule: rule_blacklist, value: "101:mallory"}
awards:
  - {id: 101, title: Points, weight: 40, value: "1,100"}
  - {id: 102, title: Free shipping, weight: 25, stock: 50000}
  - {id: 103, title: 10% off, weight: 18, stock: 20000}
  - {id: 104, title: Coffee, weight: 10, stock: 5000, pity: 10}
  - {id: 105, title: Headphones, weight: 6, stock: 97, tree: tree_lock}
  - {id: 106, title: Phone, weight: 1, stock: 3, tree: tree_lock, max_per_user: 1}
trees:
  - id: tree_lock
    root: rule_lock
    nodes:
      - {key: rule_lock, value: "3", allow: rule_stock, take_over: rule_luck_award}
      - {key: rule_stock, allow: rule_luck_award}
      - {key: rule_luck_award, value: "101:1,100"}
