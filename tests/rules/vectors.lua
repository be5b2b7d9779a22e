local wind = vector.create(3, 4, 0)
return function(p, n)
  local v = vector.create(n, 2 * n, 1) * 2 + wind - vector.one
  assert(v.x == 2 * n + 2 and v.y == 4 * n + 3 and v.Z == 1 and type(v) == "vector")
  assert(vector.magnitude(wind) == 5 and vector.dot(v, wind) == 22 * n + 18 and (-v / 2).x == -n - 1)
  assert(vector.cross(vector.create(n, 0, 0), vector.create(0, 1, 0)) == vector.create(0, 0, n))
  assert(vector.max(v, wind).x == math.max(v.x, 3) and vector.floor(v / 4).y == n and (v == wind) == false)
  return vector.normalize(v).x + vector.clamp(v, vector.zero, wind).y
end
