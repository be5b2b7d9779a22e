-- `t` follows a written age or lifetime at once.
return function(p, n)
  local age, lifetime = p.age, p.lifetime
  p.age, p.lifetime = n, 64
  assert(p.t == n / 64 and p.age == n and p.lifetime == 64)
  p.lifetime = 128
  assert(p.t == n / 128)
  p.age, p.lifetime = age, lifetime
  return p.t
end
