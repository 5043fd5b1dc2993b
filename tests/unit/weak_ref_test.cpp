#include "base/weak_ref.h"

#include <functional>

#include "support/catch.h"

namespace clutch::test {
namespace {

struct Watched : RefCounted {
  ~Watched() override { while_going(); }

  std::function<void()> while_going = [] {};
  WeakRef<Watched>::Anchor anchor{*this};
};

TEST_CASE("A weak reference yields its object only while that has an owner") {
  Ref<Watched> owner = make_ref<Watched>();
  const WeakRef<Watched> weak = owner->anchor;
  CHECK(weak.lock() == owner);
  CHECK(owner->unshared());

  bool revived = true;
  owner->while_going = [&] { revived = bool(weak.lock()); };
  owner = nullptr;
  CHECK_FALSE(revived);
  CHECK_FALSE(weak.lock());
  CHECK(weak.is_set());
}

}  // namespace
}  // namespace clutch::test
