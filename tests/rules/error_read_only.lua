-- error: line 3, 't' is read-only
return function(p, n)
  p.t = 0.5
end
