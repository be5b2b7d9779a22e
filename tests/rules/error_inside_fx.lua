-- error: line 3, wrong arguments to 'polar'
return function(p, n)
  return n > 5 and fx.polar(n) or 0
end
