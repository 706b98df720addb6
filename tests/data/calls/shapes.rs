// A trait, a generic, a closure and a destructor: each mangles in its own way.
mod geometry {
    pub trait Area {
        fn area(&self) -> f64;
    }
    pub struct Square(pub f64);
    impl Area for Square {
        fn area(&self) -> f64 { self.0 * self.0 }
    }
    impl Drop for Square {
        fn drop(&mut self) {}
    }
    pub fn twice<T: Area>(shape: &T) -> f64 { shape.area() + shape.area() }
}

fn main() {
    let measure = |side| geometry::twice(&geometry::Square(side));
    if measure(2.0) + measure(3.0) != 26.0 {
        std::process::exit(1);
    }
}
