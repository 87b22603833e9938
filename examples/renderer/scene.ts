import type { Input } from 'warpkit';
import { materials, type Camera, type Sphere } from './layouts.js';

const { MATTE, METAL, GLASS, CHEQUERED } = materials;

const vec = (x: number, y: number, z: number) => ({ x, y, z });

/** A ball that rests on the floor at (x, z). */
function ball(
  x: number,
  z: number,
  radius: number,
  material: number,
  rgb: number[],
): Input<typeof Sphere> {
  return { centre: vec(x, radius, z), radius, colour: vec(rgb[0], rgb[1], rgb[2]), material };
}

export const spheres: Input<typeof Sphere>[] = [
  { centre: vec(0, -200, 0), radius: 200, colour: vec(0.8, 0.78, 0.74), material: CHEQUERED },
  ball(0, 0, 1, GLASS, [0.97, 1, 0.99]),
  ball(-2.2, -0.9, 1, MATTE, [0.8, 0.13, 0.1]),
  ball(2.2, -0.9, 1, METAL, [0.92, 0.74, 0.42]),
  ball(-1.35, 1.7, 0.42, GLASS, [0.55, 0.8, 1]),
  ball(1.3, 1.8, 0.36, MATTE, [0.1, 0.35, 0.8]),
  ball(0.35, 2.3, 0.2, METAL, [0.9, 0.9, 0.92]),
  ball(2.35, 1.3, 0.28, GLASS, [1, 0.7, 0.75]),
  ball(0.7, -3.6, 0.7, MATTE, [0.15, 0.6, 0.25]),
];

/** Looks down the z axis at the balls, from a little above. */
export function cameraFor(width: number, height: number): Input<typeof Camera> {
  const tilt = 0.19;
  const [sin, cos] = [Math.sin(tilt), Math.cos(tilt)];
  const pixel = 0.95 / width;
  const [left, up] = [(pixel * width) / 2, (pixel * height) / 2];
  return {
    eye: vec(0, 2.1, 7.4),
    corner: vec(-left, up * cos - sin, -cos - up * sin),
    right: vec(pixel, 0, 0),
    down: vec(0, -pixel * cos, pixel * sin),
  };
}
