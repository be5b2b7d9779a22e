-- Luau reads a local from its register after the other operand has run.
return function(p, n)
  local a = 10
  local function f()
    a = 1
    return 1
  end
  local sum = a + f()
  a = 10
  a += f()
  assert(sum == 2 and a == 2)
  return sum + a
end
