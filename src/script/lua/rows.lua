-- Runs a rule on each row of a buffer, through one table. Rust fills in the braces for the attributes that it uses.
local now = ...
local read, write = buffer.readf32, buffer.writef32
local flags = {{ [false] = 0, [true] = 1 }}

return function(rule, p, e, rows, first, last, step, spawning)
  now.p, now.rows, now.spawning = p, rows, spawning
  now.batch += 2 ^ 24
  for row = first, last, {stride} do
    now.row, now.draws = row, 0
    {load}
    if step then rule(p, step - read(rows, row + {delay}), e) else rule(p, e) end
    {save}
  end
  now.p = false
end
