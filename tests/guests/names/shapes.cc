/* C++ names of the kinds that a user must be able to type. */
#include <cstdio>
#include <string>

#define KEEP __attribute__((noipa))

namespace geometry
{
int made = 3;

struct base {
    int id = 11;
};

struct shape : base {
    static int sides;
    double width = 1.5;
    KEEP int area(const int &scale) const
    {
        return id * scale + made; /* area */
    }
    KEEP bool operator<(const shape &other) const
    {
        return width < other.width;
    }
};
int shape::sides = 4;

KEEP int twice(int n)
{
    return 2 * n;
}

KEEP int twice(int n, int m)
{
    return 2 * n * m;
}

template <typename T> KEEP T larger(T a, T b)
{
    return a > b ? a : b;
}

KEEP std::string label()
{
    return "label";
}
} // namespace geometry

namespace
{
KEEP int hidden(int n)
{
    return n + 1;
}
} // namespace

int main()
{
    geometry::shape one, other;
    int total = one.area(5);
    total += geometry::twice(1);
    total += geometry::twice(2, 3);
    total += geometry::larger(4, 5) + hidden(6) + (one < other);
    std::printf("%d %s\n", total, geometry::label().c_str());
}
