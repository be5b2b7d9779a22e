-- Runs a rule on each row of a buffer, through one table. Rust fills in the braces for each emitter.
local now, read, write, type = ..., buffer.readf32, buffer.writef32, type

return function(rule, p, e, rows, first, last, step, spawning)
  now.p, now.rows, now.spawning = p, rows, spawning
  for row = first, last, {stride} do
    now.row, now.draws = row, 0
    {load}
    if step then rule(p, step - read(rows, row + {delay}), e) else rule(p, e) end
    -- A row is written back whole or not at all, so that the rule can be run again to find the line at fault.
    if not ({check}) then return row end
    {save}
  end
  now.p = nil
end
