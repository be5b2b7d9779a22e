-- The factor by which an effect shrinks in bounds that are too low for it, while its boolean param `fit` is on.
-- A game whose camera zooms should turn `fit` off, and scale the instance.
local FULL_HEIGHT, SMALLEST = 720, 0.1

return function(e)
  return e.params.fit and math.clamp((e.bounds.bottom - e.bounds.top) / FULL_HEIGHT, SMALLEST, 1) or 1
end
