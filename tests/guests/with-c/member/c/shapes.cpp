// C++ that needs no library but for `new`, `delete` and the guard of a static.
#include <stdio.h>

struct Shape {
    virtual int corners() const = 0;
    virtual ~Shape() { puts("a shape is gone"); }
};

template <int count> struct Polygon : Shape {
    int corners() const override { return count; }
};

extern "C" void shapes() {
    static Shape *first = new Polygon<3>;
    printf("%d corners\n", first->corners());
    delete first;
}
