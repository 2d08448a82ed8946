module example.com/orders

go 1.25

require example.com/table v1.0.0
