return function(p, n)
  local list = { 10, 20, 30 }
  if n % 2 == 0 then table.insert(list, 40) end
  table.insert(list, 1, n)
  local last, second = table.remove(list), table.remove(list, 2)
  assert(last == (n % 2 == 0 and 40 or 30) and second == 10 and #list == 3 - n % 2 and table.remove({}) == nil)
  local a, b, c = table.unpack(list)
  assert(a == n and b == 20 and c == (n % 2 == 0 and 30 or nil) and select("#", table.unpack(list)) == #list)
  assert(table.find(list, 20) == (n == 20 and 1 or 2) and table.pack(1, nil, n).n == 3)
  return a + #list
end
